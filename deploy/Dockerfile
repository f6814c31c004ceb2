# From the repository's root: docker build -f deploy/Dockerfile -t tonelark .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv /opt/tonelark
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY models models
COPY stream stream
COPY clients/tonelark_clients clients/tonelark_clients
RUN /opt/tonelark/bin/pip install --no-cache-dir -r requirements.lock ".[postgres]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/tonelark /opt/tonelark
RUN useradd --system --uid 999 --create-home --home-dir /data tonelark
ENV PATH=/opt/tonelark/bin:$PATH TONELARK_DATA=/data
USER tonelark
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/healthz')"]
ENTRYPOINT ["tonelark"]
CMD ["serve", "--host", "0.0.0.0"]
