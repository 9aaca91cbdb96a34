# Sizes at which the search changes its method. None changes a neighbour or a distance.
# Each group names the benchmark that it serves; docs/architecture.md says how to run them.

# gallery: "build", and "build and search", in the sweep.
cdef enum:
    FEWEST_TO_SCREEN = 32  # templates
    ENCODING_COST = 12  # in probes scanned without a screen
    LARGE_GALLERY = 1 << 23  # values; a smaller screen is quick to make, and is read from the cache

# The screen of the leading dimensions: the row nearest-one. Without it, "one probe" in
# benchmarks.shortcuts takes 1.8 times as long.
cdef enum:
    FEW_PROBES = 2  # more are bound by arithmetic, not by reading the gallery
    FEWEST_DIMENSIONS = 32
    WANTED_LEADING_PERCENT = 90  # of a typical distance
    LEAST_LEADING_PERCENT = 80
    SCATTERED_COST = 24  # of measuring one template, in templates screened
    LEADING_PAUSE = 16  # chunks, after one in which the leading dimensions excluded too little

# int8_bounds: "build" in the sweep.
cdef enum:
    SAMPLE_SIZE = 64  # templates from which the origin and the unit are taken
    ROWS_PER_TASK = 256
    BATCH_VALUES = 2048  # encoded a stage at a time

# distances and search: the row nearest-batch, and the searches of the sweep.
cdef enum:
    BLOCK_PROBES = 128
    BLOCK_BYTES = 1 << 19  # of float64 probes and their shortlists
    PROBES_PER_THREAD = 16  # with so many, threads share out the probes and not the gallery
    CHUNK_BYTES = 1 << 15  # of templates, scanned by a whole block while in the level-1 cache
    LARGEST_CHUNK = 384
    PREFETCHED_ROWS = 4  # shortlisted rows are scattered, so the hardware will not fetch them
    FEWEST_NEW = 6  # entries between two reviews of a shortlist
    # Costs in float multiply-adds a dimension, which decide how many threads run.
    EXACT_COST = 16  # of a template, for four probes
    SCREENED_COST = 1
    FILLING_COST = 30  # of one neighbour of one probe
