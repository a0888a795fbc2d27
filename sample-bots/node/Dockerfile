FROM node:22-slim
COPY bot.mjs /app/
ENV HOST=0.0.0.0 PORT=8787
EXPOSE 8787
USER node
CMD ["node", "/app/bot.mjs"]
