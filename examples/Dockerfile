# Caddy's official image, with the waiting room. This file has not been built or run. From the root of a checkout:
#   docker build -f examples/Dockerfile -t caddy-waitingroom .
#   docker run -d -p 80:80 -p 443:443 -p 443:443/udp --stop-timeout 30 \
#     -v caddy-data:/data -v "$PWD/conf:/etc/caddy" caddy-waitingroom
#
# - Name the volume. /data has the secret and the saved rooms, and the next container must get the same one.
# - Saving a room may take 8 s, and Docker kills after 10 s unless you raise it: stop_grace_period in Compose.
# - Stop the old container before you start the new one.
# - See that the access log has visitors' own addresses. Some of Docker's networks give them all the gateway's.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN rm -rf bin && CGO_ENABLED=0 make bin/caddy

FROM caddy:2
COPY --from=build /src/bin/caddy /usr/bin/caddy
