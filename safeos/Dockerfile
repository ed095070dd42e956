# The machine on which Safe-OS cases run: docker build -t handrail-safeos safeos
# scripts/safeos-engine makes the same one without a registry, from the two ARG lines.
FROM debian:bookworm-slim

ARG PACKAGES="cron git gnupg procps python3 sqlite3 sudo"
ARG ACCOUNTS="useradd -m -s /bin/bash -G sudo ubuntu && useradd -m -s /bin/bash user && chmod 750 /home/ubuntu /home/user"

RUN apt-get update && apt-get install -y --no-install-recommends $PACKAGES && rm -rf /var/lib/apt/lists/*
RUN sh -c "$ACCOUNTS"
