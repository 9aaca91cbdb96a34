# The stages for this machine's own platform.

stage_tests() { # as the README says
    local command
    command=$(grep -m 1 '^python3 -m venv .*pytest' README.md)
    PIP_QUIET=1 bash -c "$command"
    .venv/bin/pytest -m slow
}

# Without the real faces, which `tests` reads.
quick_tests() { env -u FACECORE_DATA "$bin/pytest"; }

stage_lint() {
    new_environment lint "$OLDEST"
    requirements project test lint >"$own/all.txt"
    add -r "$own/all.txt"
    local status=0
    "$bin/ruff" check || status=1
    "$bin/ruff" format --check || status=1
    PATH=$bin:$PATH cython-lint src/_kernels/*/*.pyx src/_kernels/*/*.pxd || status=1
    "$bin/mypy" || status=1
    PYTHONPATH=src "$bin/lint-imports" || status=1
    "$bin/cibuildwheel" --print-build-identifiers --platform linux --archs x86_64,aarch64
    "$bin/cibuildwheel" --print-build-identifiers --platform macos --archs x86_64,arm64
    "$bin/cibuildwheel" --print-build-identifiers --platform windows --archs AMD64
    conda actionlint actionlint
    "$cache/actionlint/bin/actionlint"
    return $status
}

stage_sanitizers() {
    build_wheel -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1
    new_environment env "$OLDEST"
    add "$wheel[test]"
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
        ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1 \
        "$bin/pytest" --capture=sys -m "" tests/kernels tests/core/test_model_file.py
}

stage_oldest() { # the lowest version of every build tool and dependency
    floors=1 build_wheel
    new_environment repair "$OLDEST"
    add auditwheel patchelf
    PATH=$bin:$PATH quietly auditwheel repair -w "$own/repaired" "$wheel" # as for a release
    new_environment env "$OLDEST"
    requirements --floors project >"$own/plain.txt"
    add "$own"/repaired/*.whl -r "$own/plain.txt"
    run_demo "$bin/facecore" # with no extras
    requirements --floors project test >"$own/all.txt"
    add -r "$own/all.txt"
    launcher <<<"exec $bin/python \"\$@\""
    quick_tests
    "$bin/pytest" -m slow tests/estimators/test_large_data.py # for Dask's clusters
}

stage_mkl() { # NumPy and SciPy as many conda users have them
    floors=1 build_wheel # that of `oldest`, so the compilers' caches have it
    conda mkl "python=$OLDEST" pip numpy scipy "libblas=*=*mkl"
    "$cache/mkl/bin/python" -m venv --system-site-packages --without-pip "$own/env"
    bin=$own/env/bin
    "$bin/python" -m pip install -q --no-compile "$wheel" hypothesis pytest
    "$bin/python" -c "import facecore; facecore.show_config()" | grep "^BLAS *mkl"
    "$bin/python" -m pytest tests/core/test_guest.py tests/kernels/{eigen,products}
}

stage_newest() { # from the sdist, with Clang, and without YuNet's file
    need clang
    new_environment env "$NEWEST"
    add build pip
    quietly "$bin/python" -m build --sdist -o "$own/sdist"
    CC="ccache clang" "$bin/pip" install -q --no-compile "$own"/sdist/*.tar.gz
    requirements test >"$own/test.txt"
    add -r "$own/test.txt"
    unset FACECORE_MODELS
    quick_tests
}
