# VibeVoice's demo server, whose makers publish no image. They name this base, which has torch and
# FlashAttention. The chart's examples/vibevoice.yaml says how to build it.
FROM nvcr.io/nvidia/pytorch:24.07-py3

COPY requirements.txt /tmp/
RUN pip install --quiet --no-cache-dir --no-deps --requirement /tmp/requirements.txt

WORKDIR /opt/vibevoice
RUN git init --quiet \
    && git fetch --quiet --depth 1 https://github.com/microsoft/VibeVoice \
        e73d1e17c3754f046352014856a922f8208fb5d3 \
    && git checkout --quiet FETCH_HEAD && rm -r .git
ENV PYTHONPATH=/opt/vibevoice HF_HUB_DISABLE_TELEMETRY=1
# A missing package then fails the build, and not each pod.
RUN cd demo && python -c "import web.app"
