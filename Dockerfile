FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# The image may be a patch release behind go.mod.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY events events
COPY internal internal
COPY schema schema
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -tags grpcnotrace -o /out/ \
    -ldflags "-s -w -X github.com/yarntrail/yarntrail/internal/cli.version=$VERSION" \
    ./cmd/publisher ./cmd/collector ./cmd/query

# Alpine supplies the system's authorities, chown for the DaemonSet, and wget for health checks.
FROM alpine:3.22
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
CMD ["query", "--help"]
