subdir('simd')

# Sanitised builds also check every index.
check_bounds = get_option('b_sanitize') in ['none', []] ? 'False' : 'True'

foreach name : [
  'blas', 'byte_square', 'center', 'cholesky', 'decision', 'dispatch', 'eigen', 'float_square',
  'gabor', 'gemm', 'gram', 'householder', 'illumination', 'kernel_matrix', 'lanczos', 'lbp',
  'matmul', 'matrix', 'nearest', 'pairs', 'plane', 'pool', 'project', 'scan', 'scipy_blas', 'screen',
  'search', 'smo', 'symmetric', 'triangle', 'tridiagonal', 'working_set',
]
  py.extension_module(
    name, name + '.pyx',
    cython_args: [
      '--module-name', 'facecore._kernels.' + name,
      '-I', meson.project_build_root() / 'src',
      '-X', 'language_level=3,wraparound=False,cdivision=True,auto_pickle=False',
      '-X', f'boundscheck=@check_bounds@,initializedcheck=@check_bounds@',
    ],
    c_args: float_flags,
    link_with: name == 'dispatch' ? loops_library : [],
    subdir: 'facecore/_kernels',
    install: true,
  )
endforeach
