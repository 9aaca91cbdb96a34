"""Image steps: resampling, lighting, local binary patterns and Gabor filters."""
