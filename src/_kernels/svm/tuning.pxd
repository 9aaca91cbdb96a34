# Sizes at which the SVM changes its method. Whatever they are, training stops at the same `tol`.
# Each group names the benchmark that it serves; docs/architecture.md says how to run them.
# Which solver a pair of classes gets is decided in facecore/linalg/one_vs_one.py.

# kernel_matrix and small_pairs: the rows svc-yaleb and svc-500.
cdef enum:
    KERNEL_TILE = 240  # whole register tiles
    LONGEST_RUN = 192  # samples of neighbouring classes, whose kernel values are one product
    # Costs of a kernel value beyond its dot product, in float32 multiply-adds.
    FUNCTION_COST = 32
    SOLVING_COST = 500  # SMO's share, among small classes

# Shrinking in smo: the SVC fits of the sweep.
cdef enum:
    SHORTEST_BURST = 32  # iterations on all the samples, between two on the active ones
    SMALLEST_TO_SHRINK = 48
    LARGEST_ACTIVE_SET = 512
    GAP_REDUCTION = 10  # that an active set reaches before all the samples are looked at again

# working_sets: the row svc-binary, which takes 1.3 times as long without float32 updates.
cdef enum:
    # Not powers of two, whose rows would all fall in the same sets of the cache.
    WORKING_SET = 248
    LARGE_WORKING_SET = 504  # for a hard problem
    HARD_PERCENT = 25  # a problem is hard once it has used so many of K's rows
    ROUND_ITERATIONS = 100 * WORKING_SET
    ROUND_REDUCTION = 3  # of the gap, by one working set
    ROUNDS_BEFORE_SHRINKING = 2
    ACTIVE_PERCENT = 70  # if more samples than this are active, none is set aside
    ACTIVE_REDUCTION = 50  # of the gap, before those set aside are looked at again

# Storing a large pair's kernel matrix: "two large classes" in benchmarks.shortcuts, which takes
# 1.5 times as long without. Costs are of one value, in float32 multiply-adds.
cdef enum:
    LOOKUP_COST = 64
    STORE_COST = 100

# decision and tournament: the rows svc-predict and svc-many.
cdef enum:
    CLASS_BAND = 16
    SUPPORT_TILE = 504
    LARGEST_CHUNK = 96  # probes
    CHUNK_BYTES = 1 << 23  # of their kernel values
    DUEL_COST = 100  # of a support vector in a tournament, in float32 multiply-adds
