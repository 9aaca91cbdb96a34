"""Image steps: resizing, illumination, texture descriptors, and setting them side by side."""
