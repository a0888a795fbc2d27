FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# For uploaded Python bots. Add any other packages that they may import.
RUN apt-get update && apt-get install -y --no-install-recommends python3 python3-numpy && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 --home-dir /data --create-home botyard
COPY --from=build /src/target/release/botyard /usr/local/bin/botyard
USER 10001
WORKDIR /data
VOLUME /data
ENV BOTYARD_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["botyard"]
CMD ["serve"]
