FROM python:3.11-slim

# On x86-64 the default torch brings several gigabytes of CUDA. To leave it out, pass PyTorch's CPU index here.
ARG TORCH_INDEX=""

COPY . /source
RUN if [ -n "$TORCH_INDEX" ]; then \
        pip install --no-cache-dir --index-url "$TORCH_INDEX" "$(grep '^torch==' /source/constraints.txt)"; \
    fi \
    && pip install --no-cache-dir --constraint /source/constraints.txt '/source[azure,dask,postgres]' \
    && useradd --create-home --uid 1000 consultflow \
    && install -d -o consultflow /data /home/consultflow/.cache /home/consultflow/mlflow

# Prefect and MLflow read these before consultflow is imported, and their own servers never import it.
ENV DO_NOT_TRACK=true \
    MLFLOW_DISABLE_TELEMETRY=true \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_UI_STATIC_DIRECTORY=/home/consultflow/prefect-ui \
    NUMBA_CACHE_DIR=/home/consultflow/.cache/numba

USER consultflow
WORKDIR /data
CMD ["consultflow", "--help"]
