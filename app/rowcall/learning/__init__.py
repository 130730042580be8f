"""Features, models, methods and the audit: arrays in, decisions out."""

import os

# The model libraries read these once, on import, so they are set before any module here loads one.
# With telemetry on, the hub's client calls the hub even to open a model that is on this machine.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
# Otherwise transformers asks a further service to convert a model that has only older weights.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# Both default models are public, so a login saved on this machine stays here.
if not os.environ.get("HF_TOKEN"):
    os.environ.setdefault("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
