from libc.stdint cimport int8_t, int32_t, uint8_t


# The contracts are in the header.
cdef extern from "simd/loops.h" nogil:
    enum:
        GROUP_LANES
        STEP_BYTES
        FETCHED_STEPS
        PLANE_PADDING
        EIGEN_PADDING
        BISECTION_BATCH
        SMO_PADDING
        SMO_MAX_SIZE
        MAX_LEVELS

    ctypedef enum ElementType:
        UINT8
        FLOAT32
        FLOAT64

    ctypedef enum Metric:
        EUCLIDEAN
        COSINE
        MANHATTAN
        CHI2

    ctypedef enum KernelType:
        LINEAR
        POLY
        RBF
        SIGMOID

    ctypedef struct Left:
        const uint8_t* words
        ptrdiff_t rows, group_stride, lane_stride, step_stride

    ctypedef struct Right:
        const int8_t* words
        ptrdiff_t groups, group_stride, step_stride

    ctypedef struct Target:
        void* values
        ptrdiff_t stride, columns
        double alpha
        int keep

    ctypedef struct TemplateTerms:
        int32_t code_sum[16]
        float step[16]
        float slack[16]
        float floor[16]

    ctypedef struct ProbeTerms:
        float step, slack, room

    ctypedef struct Hit:
        int32_t probe, lane
        float bound

    ctypedef struct Quantised:
        float step, squared_norm, squared_error, sum

    ctypedef struct Clipped:
        float sum, error, excess

    ctypedef struct KernelFunction:
        KernelType type
        double gamma, coef0
        int degree

    ctypedef struct Dual:
        double* weight
        double* gradient
        double* low
        double* high
        double* diagonal
        ptrdiff_t size

    ctypedef struct Tridiagonal:
        const double* diagonal
        const double* off_diagonal
        const double* squares
        ptrdiff_t size

    ctypedef struct Band:
        const float* weights
        const ptrdiff_t* starts
        ptrdiff_t rows, taps

    ctypedef struct Loops:
        const char* name
        int values_per_word, probe_range
        void (*pack)(const uint8_t*, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t, uint8_t*,
                     int8_t*, ptrdiff_t) nogil
        void (*multiply)(const Left*, const Right*, ptrdiff_t, int32_t*, ptrdiff_t) nogil
        ptrdiff_t (*screen)(const Left*, const ProbeTerms*, const Right*, ptrdiff_t,
                            const uint8_t*, Hit*) nogil
        void (*rescale)(const void*, ElementType, ptrdiff_t, double, const double*, const double*,
                        float*) nogil
        void (*spread_out)(const float*, ptrdiff_t, float*) nogil
        void (*quantise)(const float*, ptrdiff_t, int, int8_t*, Quantised*) nogil
        Clipped (*clip)(const float*, const float*, ptrdiff_t, int8_t*) nogil
        float (*cut_off)(float*, ptrdiff_t, ptrdiff_t) nogil
        double (*squared_norm)(const void*, ElementType, ptrdiff_t) nogil
        double (*distance)(Metric, const double*, const void*, ElementType, ptrdiff_t) nogil
        void (*center)(const void*, ElementType, ptrdiff_t, ptrdiff_t, ptrdiff_t, const double*,
                       void*, ElementType, ptrdiff_t) nogil
        void (*sum_columns)(const void*, ElementType, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                            const double*, double*) nogil
        double (*peak)(const void*, ElementType, ptrdiff_t) nogil
        void (*pack_floats)(ElementType, const void*, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                            char*, ptrdiff_t) nogil
        void (*multiply_floats)(ElementType, const Left*, const Right*, ptrdiff_t,
                                const Target*) nogil
        void (*multiply_vector)(ElementType, const void*, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                                const void*, const Target*) nogil
        void (*multiply_strip)(const double*, ptrdiff_t, ptrdiff_t, ptrdiff_t, const double*,
                               double*) nogil
        void (*bisect)(const Tridiagonal*, ptrdiff_t, double*) nogil
        void (*twisted_vectors)(const Tridiagonal*, const double*, double*, double*) nogil
        void (*apply_kernel)(const KernelFunction*, double*, ptrdiff_t, double,
                             const double*) nogil
        void (*add_rough_rbf)(const float*, ptrdiff_t, float, float, const float*, float,
                              float*) nogil
        ptrdiff_t (*step_and_pick_rising)(const Dual*, const double*, const double*, double) nogil
        ptrdiff_t (*pick_falling)(const Dual*, ptrdiff_t, const double*, double, double*) nogil
        void (*vote)(const double*, const double*, double, ptrdiff_t, double*, double*) nogil
        void (*filter_rows)(const Band*, const float*, ptrdiff_t, float*) nogil
        void (*transpose)(const float*, ptrdiff_t, ptrdiff_t, ptrdiff_t, float*, ptrdiff_t) nogil
        void (*power)(const float*, ptrdiff_t, float, float*) nogil
        void (*squash)(float*, ptrdiff_t, float, float) nogil
        void (*local_patterns)(const float*, const ptrdiff_t*, ptrdiff_t, float, int32_t*) nogil
        void (*magnitudes)(const float*, ptrdiff_t, float, float, float*) nogil
        void (*gradient_votes)(const float*, ptrdiff_t, ptrdiff_t, const float*, ptrdiff_t,
                               float*) nogil
        void (*sample_points)(const float*, ptrdiff_t, ptrdiff_t, ptrdiff_t, const float*,
                              const float*, const float*, ptrdiff_t, float*) nogil

    int list_levels(const Loops** levels, int* supported)


cdef const Loops* active_loops() noexcept nogil
