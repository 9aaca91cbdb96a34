project(
  'facecore', 'c', 'cython',
  meson_version: '>=1.4',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

if host_machine.system() == 'windows'
  add_project_arguments('-D_USE_MATH_DEFINES', language: 'c')  # for M_PI
endif

install_subdir('src/facecore', install_dir: py.get_install_dir())
subdir('src/_kernels')
