# Cython finds a .pxd by the installed name of its module, so mirror them in the build tree.
foreach name : [
  'blas', 'dispatch', 'gemm', 'heap', 'kernel_matrix', 'matrix', 'plane', 'pool', 'scan', 'screen',
  'shortlist', 'smo', 'symmetric',
]
  configure_file(input: '../../_kernels' / name + '.pxd', output: name + '.pxd', copy: true)
endforeach
