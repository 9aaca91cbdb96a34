# Sizes at which the products change their method. None changes a result beyond rounding.
# Each group names the benchmark that it serves; docs/architecture.md says how to run them.

# matmul and tile_product: "few axes" in benchmarks.shortcuts, where BLAS alone takes 1.5 times as
# long, and "one image", where it takes 6 times.
cdef enum:
    THIN_SIDE = 32  # up to this side, BLAS spends longer packing the other operand than multiplying
    THIN_LENGTH = 128  # if the other side and the depth reach this
    FEW_VECTORS = 4  # rows that are multiplied one by one, as vectors
    PACKED_DEPTH = 160  # steps of one strip, which fit the level-1 cache

# matmul: the projections of the sweep.
cdef enum:
    LARGEST_TILE = 512
    DEPTH_RATIO = 8  # a depth this many times a tile's side is cut before the tile is
    CONVERTED_BYTES = 400_000  # a converted panel is then still in level 2 when BLAS packs it
    SHALLOWEST_PANEL = 256

# gram_schedule: "tall bytes" in benchmarks.shortcuts, where sharing tiles takes 1.3 times as long
# as summing apart, and "tall floats", where it takes 1.5 times.
cdef enum:
    PRIVATE_SIZE = 448  # up to this side of the result, each thread sums into a copy of its own
    PRIVATE_SLAB_BYTES = 700_000
    SHALLOWEST_PART = 512
    TILES_PER_WORKER = 8  # of the whole square, so that the threads finish together

# gram, gram_bytes and gram_floats: the rows pca-yaleb, pca-tall and pca-float.
cdef enum:
    SMALLEST_TO_NARROW = 128  # a smaller product does not repay looking for whole numbers
    BYTE_TILE = 288
    BYTE_SLAB_STEPS = 2048
    STRIP_STEPS = 512  # of a strip of three groups, while every row of the tile passes it
    FLOAT_TILE = 576

# projection: the rows project and eigenfaces-one.
cdef enum:
    PROJECTED_ROWS = 256  # in a tile
    PROJECTED_AXES = 160
    PIXEL_PANEL_BYTES = 1 << 19
    SHORTEST_FOR_INTEGERS = 128  # in shorter rows, recombining digits costs more than converting
    FEW_AXES = 32  # with more, centring the rows is a small part of the work
