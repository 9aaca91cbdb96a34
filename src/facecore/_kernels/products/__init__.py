"""Matrix products: general ones, projection onto axes, and Gram and scatter matrices."""
