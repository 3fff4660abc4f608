ARG BASE_IMAGE=python:3.11-slim
# Compose sets it when DATABASE_URL is set.
ARG POSTGRES_IMAGE

# Backups of PostgreSQL need the pg_dump of the server's own version.
FROM ${POSTGRES_IMAGE:-$BASE_IMAGE} AS postgres
COPY deploy/copy-pg-dump /source/
RUN sh /source/copy-pg-dump /opt/postgres

# A stage of its own, so that the image keeps neither the source nor a mirror's password.
FROM ${BASE_IMAGE} AS build
# Read by pip. Empty: its usual index.
ARG PIP_INDEX_URL
WORKDIR /source
COPY . .
# pip ignores a mirror on plain HTTP, as a cloud's internal one is, unless it is told to trust it.
RUN case "$PIP_INDEX_URL" in http://*) \
        host=${PIP_INDEX_URL#http://}; host=${host%%/*}; export PIP_TRUSTED_HOST="${host##*@}";; \
    esac \
    && python3 -m venv /opt/publisher \
    && /opt/publisher/bin/pip install --no-cache-dir -c constraints.txt '.[postgres]' \
    && install -m 755 deploy/publisher-start /opt/publisher/bin

# No system package is needed: the CJK font and PostgreSQL's driver come as Python packages.
FROM ${BASE_IMAGE}
RUN useradd --uid 1000 --create-home publisher && install -d -o publisher -m 700 /newsroom
COPY --from=build /opt/publisher /opt/publisher
COPY --from=postgres /opt/postgres /opt/postgres
ENV PATH=/opt/publisher/bin:/opt/postgres/bin:$PATH PUBLISHER_HOME=/newsroom
USER publisher
WORKDIR /newsroom
VOLUME /newsroom
EXPOSE 8080
# http.client, because urllib would send it to the proxy in HTTP_PROXY.
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m CMD python3 -c "\
import http.client, sys; \
desk = http.client.HTTPConnection('127.0.0.1', 8080); desk.request('GET', '/healthz'); \
reply = desk.getresponse(); print(reply.read().decode()); sys.exit(reply.status != 200)"
CMD ["publisher-start", "--host", "0.0.0.0", "--port", "8080"]
