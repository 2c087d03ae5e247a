FROM python:3.14-slim-trixie

# Debian drops a package's old versions, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libcairo2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 svgarden \
    && install -d -m 700 -o svgarden -g svgarden /data

COPY . /source
RUN pip install --no-cache-dir --only-binary :all: -c /source/constraints.txt "/source[cluster]" && rm -rf /source

# The kernels' file is named after the processor. On another kind they are compiled again, into /data/cache.
RUN python -c "from svgarden.fitting.shapes.kernel_cache import compile_kernels; compile_kernels()"

USER 1000
ENV SVGARDEN_DATA=/data XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["svgarden", "serve", "--host", "0.0.0.0"]
