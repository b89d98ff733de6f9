FROM golang:1.26.8-alpine AS build
RUN apk add --no-cache make
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build make build VERSION="$VERSION"

# Alpine brings the CA certificates, and the shell and wget that docker-compose.yml uses.
FROM alpine:3.22
# A new named volume takes its owner from the directory that it covers.
RUN addgroup -g 10001 bellwether \
 && adduser -D -H -u 10001 -G bellwether bellwether \
 && mkdir -m 750 /var/lib/bellwether /run/bellwether \
 && chown bellwether:bellwether /var/lib/bellwether /run/bellwether
COPY --from=build /src/bin/ /usr/local/bin/
USER 10001:10001
# The default data directories are relative to this one.
WORKDIR /var/lib/bellwether
EXPOSE 7070 8080
CMD ["bellwether", "--help"]
