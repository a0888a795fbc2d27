FROM python:3.13-slim
COPY bot.py /app/
ENV HOST=0.0.0.0 PORT=8787
EXPOSE 8787
USER nobody
CMD ["python", "/app/bot.py"]
