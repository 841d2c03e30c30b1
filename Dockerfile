FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY council council
RUN python -m venv /opt/council && /opt/council/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/council council
COPY --from=build /opt/council /opt/council
ENV PATH=/opt/council/bin:$PATH COUNCIL_HOME=/var/lib/council COUNCIL_LOGS=/var/lib/council/logs
USER 10001
WORKDIR /var/lib/council
CMD ["council", "worker"]
