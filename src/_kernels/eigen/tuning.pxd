# Block sizes and switches of the eigensolvers. None changes a result beyond rounding.
# Each group names the benchmark that it serves; docs/architecture.md says how to run them.
# Which solver runs at all is decided in facecore/linalg/plan.py.

# householder: the row pca-orl, and the full-rank PCA fits of the sweep.
cdef enum:
    PANEL = 16  # steps whose updates wait, to be applied as one product
    BAND = 96  # rows of an update, which also computes their triangle below the diagonal
    # Sharing a step costs about 2 us, so a part should hold the entries of a triangle this high.
    PART_SIZE = 280
    LARGEST_BLOCK = 96  # reflectors applied together on the way back
    LARGEST_BATCH = 256  # vectors that one task transforms back

# tridiagonal: the same.
cdef enum:
    SMALLEST_TO_BISECT = 17

# cholesky: "FLD" in benchmarks.shortcuts.
cdef enum:
    SMALLEST_TO_THREAD = 1000  # BLAS threads spin on after a call, which only a long one repays

# lanczos: the rows pca-yaleb and pca-tall. Sizes of the basis, in per cent.
cdef enum:
    FIRST_CHECK_PERCENT = 220  # of the wanted pairs
    FIRST_CHECK_BLOCKS = 8  # on top of that
    FIRST_PACE_PERCENT = 200  # vectors for each pair still to converge, before that is measured
    OVERSHOOT_PERCENT = 110  # of the predicted growth, since every check is a dense eigenproblem
    LEAST_GROWTH_PERCENT = 12
    MOST_GROWTH_PERCENT = 50

# A flat spectrum takes five times the steps of a falling one. Unless Lanczos sees that and gives up
# at once, "noise" in benchmarks.shortcuts takes 1.4 times as long.
cdef enum:
    FLAT_PERCENT = 30  # the eigenvalues' squared mean, of their mean square
    FLAT_CHECK_PERCENT = 450  # as above, for noise
    FLAT_CHECK_BLOCKS = 45
