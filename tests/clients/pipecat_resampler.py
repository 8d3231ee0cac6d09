"""Lets Pipecat be imported without the package that overrides.in leaves out."""


class Resampler:
    def __init__(self, *_):
        raise NotImplementedError("At 24 kHz nothing should need resampling.")


StreamResampler = Resampler
