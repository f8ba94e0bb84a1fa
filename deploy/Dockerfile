# From the repository's root: docker build -f deploy/Dockerfile -t sluice .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack && npm install --global --prefix /opt/sluice ./sluice-mcp-*.tgz

FROM node:24-slim
COPY --from=build /opt/sluice /opt/sluice
ENV PATH=/opt/sluice/bin:$PATH SLUICE_AUDIT_LOG=stderr
USER 1000:1000
EXPOSE 5000
ENTRYPOINT ["sluice", "--address", "0.0.0.0"]
