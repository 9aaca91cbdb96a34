cc = meson.get_compiler('c')
kernels = {
  'pool': [],
}

foreach name, libraries : kernels
  py.extension_module(
    name, name + '.pyx',
    cython_args: [
      '--module-name', 'facecore._kernels.' + name,
      '-I', meson.project_build_root() / 'src',
      '-X', 'language_level=3,wraparound=False,cdivision=True,initializedcheck=False',
      '-X', 'boundscheck=False',
    ],
    link_with: libraries,
    subdir: 'facecore/_kernels',
    install: true,
  )
endforeach
