# docker build -t moonhand . && docker run --rm -v "$PWD:/work" moonhand run script.lua
FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /built

FROM debian:trixie-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends chromium-headless-shell chromium-sandbox ca-certificates fonts-liberation tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home moonhand
COPY --from=build /built/bin/moonhand /usr/local/bin/
USER moonhand
WORKDIR /work
ENTRYPOINT ["tini", "--", "moonhand"]
