# The worker, with no torch. Build it from the repository's root:
#   docker build -f deploy/Dockerfile -t orthoner:0.2.0 .
# The target `xl` adds multilingual-xl, ready for Triton and for use in-process:
#   docker build -f deploy/Dockerfile --target xl -t orthoner:0.2.0-xl .
FROM python:3.12-slim-trixie AS build
WORKDIR /source
COPY pyproject.toml hatch_build.py requirements.lock README.md LICENSE NOTICE.md ./
COPY worker worker
COPY train train
COPY model_repo model_repo
COPY deploy/kafka deploy/kafka
ENV PATH=/opt/orthoner/venv/bin:$PATH \
    ORTHONER_CACHE=/opt/orthoner/cache
RUN python -m venv /opt/orthoner/venv \
 && /opt/orthoner/venv/bin/pip install --no-cache-dir --constraint requirements.lock ".[aws,registry,tracing,xl]" \
 && orthoner prepare \
 && cp -r model_repo LICENSE NOTICE.md /opt/orthoner \
 && chmod -R a+rX /opt/orthoner

# Empty, so XLM-R is downloaded. Where no hub can be reached, give a folder with its
# model.safetensors in its place: --build-context xlm-roberta=FOLDER
FROM scratch AS xlm-roberta

# Torch and XLM-R's download stay behind in this stage.
FROM build AS build-xl
RUN pip install --no-cache-dir --constraint requirements.lock torch
WORKDIR /opt/orthoner
RUN --mount=from=xlm-roberta,target=/xlm-roberta \
    if [ -n "$(ls -A /xlm-roberta)" ]; then export ORTHONER_BASE=/xlm-roberta; fi \
 && orthoner export multilingual-xl --repository model_repo \
 && orthoner prepare --model multilingual-xl \
 && chmod -R a+rX model_repo cache

FROM python:3.12-slim-trixie AS worker
COPY --from=build /opt/orthoner /opt/orthoner
WORKDIR /opt/orthoner
ENV PATH=/opt/orthoner/venv/bin:$PATH \
    ORTHONER_CACHE=/opt/orthoner/cache \
    ORTHONER_HTTP_HOST=0.0.0.0 \
    ORTHONER_HTTP_PORT=9464 \
    ORTHONER_LOG_FORMAT=json
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["orthoner"]
CMD ["worker"]

FROM worker AS xl
# COPY only adds, and Triton would fail on the placeholder under the real config.
USER 0
RUN rm -r model_repo/multilingual-xl
USER 10001:10001
COPY --from=build-xl /opt/orthoner/model_repo/multilingual-xl model_repo/multilingual-xl
COPY --from=build-xl /opt/orthoner/cache cache

# The last stage is the one that is built without --target.
FROM worker
