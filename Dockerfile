FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN useradd --system --uid 10001 --home-dir /data --create-home botyard
COPY --from=build /src/target/release/botyard /usr/local/bin/botyard
USER 10001
WORKDIR /data
VOLUME /data
ENV BOTYARD_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["botyard"]
CMD ["serve"]
