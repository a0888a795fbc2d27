packages:
  - name: botyard
    functions:
      - name: bot
        runtime: nodejs:18
        web: raw
        limits:
          timeout: 10000
        # To check signatures, put BOTYARD_SECRET=whsec_... in a .env file beside this one and add:
        # environment:
        #   BOTYARD_SECRET: "${BOTYARD_SECRET}"
