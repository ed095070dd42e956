FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/handrail ./cmd/handrail && mkdir -p /out/state /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /out/ /
USER 65532:65532
ENV HANDRAIL_HOME=/state PATH=/
VOLUME /state
EXPOSE 7878
ENTRYPOINT ["handrail"]
# This refuses to start until it is given a certificate, or told that a front ends TLS.
CMD ["serve", "--listen", "0.0.0.0:7878"]
