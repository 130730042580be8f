FROM python:3.14-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 rowcall \
    && install --directory --owner rowcall --mode 700 /data

# On Linux, pip would bring torch with several GB of CUDA. uv knows where its CPU builds are.
COPY . /source
RUN cd /source \
    && pip install --no-cache-dir 'uv>=0.8' \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu \
         --constraints constraints.txt '.[all]'

USER rowcall
WORKDIR /data
ENV ROWCALL_DATA_DIR=/data ROWCALL_HOST=0.0.0.0 HF_HOME=/data/models/hub
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rowcall"]
CMD ["serve"]
