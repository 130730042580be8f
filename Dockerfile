FROM python:3.12-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 rowcall \
    && install --directory --owner rowcall --mode 700 /data

# On Linux the default torch brings several GB of CUDA, which a CPU image cannot use. So the extras
# that need torch are installed only if TORCH_INDEX names an index of its CPU builds.
ARG TORCH_INDEX=""
COPY . /source
RUN cd /source \
    && extras=postgres \
    && if [ -n "$TORCH_INDEX" ]; then \
         pip install --no-cache-dir --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch \
         && extras=all; \
       fi \
    && pip install --no-cache-dir --constraint constraints.txt ".[$extras]"

USER rowcall
WORKDIR /data
ENV ROWCALL_DATA_DIR=/data ROWCALL_HOST=0.0.0.0 HF_HOME=/data/models/hub
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rowcall"]
CMD ["serve"]
