# The workers run multilingual-small, and send the sentences that it is unsure of to
# multilingual-xl, in Triton on one GPU.
strict: true
# Build it from deploy/Dockerfile with --target xl.
image: orthoner:0.2.0-xl
settings:
  second-model: multilingual-xl
# They also hold that model's tokenizer.
worker:
  resources: &resources
    requests: {memory: 1Gi}
    limits: {memory: 2Gi}
serve:
  resources: *resources
triton:
  enabled: true
  requireGpu: true
