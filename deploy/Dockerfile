# From the repository's root: docker build -f deploy/Dockerfile -t sluice .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack && mkdir /opt/sluice \
  && tar -xzf sluice-mcp-*.tgz -C /opt/sluice --strip-components=1 && cp package-lock.json /opt/sluice

# Installing the tarball would take the newest dependencies, and not the tested ones of the lock file.
WORKDIR /opt/sluice
# Optional packages that your sources need, such as --build-arg DRIVERS="tedious ssh2".
ARG DRIVERS=""
RUN for name in $DRIVERS; do \
    npm pkg set "dependencies.$name=$(node -p "require('./package.json').peerDependencies['$name']")"; \
  done \
  && npm pkg delete devDependencies && npm install --omit=peer --ignore-scripts

FROM node:24-slim
COPY --from=build /opt/sluice /opt/sluice
RUN ln -s /opt/sluice/dist/cli.js /usr/local/bin/sluice
ENV SLUICE_AUDIT_LOG=stderr
USER 1000:1000
EXPOSE 5000
ENTRYPOINT ["sluice", "--address", "0.0.0.0"]
