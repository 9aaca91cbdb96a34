# The stages for other platforms: a wheel is built here, and tested under an emulator if there is one.

# cross_wheel PLATFORM SUFFIX HEADERS [LIBRARY]: builds for the Python in $cache/$stage, which is
# described to Meson as PEP 739 says.
cross_wheel() {
    local library='"link_extensions": false'
    [[ $# -lt 4 ]] || library="\"link_extensions\": true, \"dynamic\": \"$4\""
    cat >"$own/python.json" <<JSON
{
  "schema_version": "1.0", "base_prefix": "$cache/$stage", "platform": "$1",
  "language": {"version": "$OLDEST"}, "implementation": {"name": "cpython"},
  "abi": {"flags": [], "extension_suffix": "$2", "stable_abi_suffix": ""},
  "libpython": {$library}, "c_api": {"headers": "$3"}
}
JSON
    platform=$1 build_wheel --cross-file="$PWD/.ci/cross/$stage.ini" \
        -Dpython.build_config="$own/python.json"
}

# add_foreign PLATFORM FOLDER: the dependencies and the test extra.
add_foreign() {
    requirements project test >"$own/all.txt"
    uv pip install --python "$own/builder/bin/python" --only-binary :all: \
        --python-platform "$1" --target "$2" -r "$own/all.txt" "${@:3}"
}

stage_windows() {
    need clang lld llvm gcc-mingw-w64-x86-64-win32 wine wine64
    conda windows --platform win-64 "python=$OLDEST"
    local version=${OLDEST/./} venv=$own/env
    cross_wheel win-amd64 ".cp$version-win_amd64.pyd" include "libs/python$version.lib"
    # Like Microsoft's compiler, this one now has no vector types, and must be told the remedy.
    PATH=$own/builder/bin:$PATH meson setup "$own/refused" --cross-file=.ci/cross/windows.ini \
        -Dpython.build_config="$own/python.json" -Dc_args=-Dvector_size=aligned >"$own/refusal" || true
    grep "cannot build the vector loops.*set CC=clang-cl" "$own/refusal"
    # Python needs its standard streams to be pipes, and Wine's own C runtime lacks functions that
    # NumPy calls. Wine's services are ended, as they would hold the pipes open.
    cat >"$own/wine" <<SCRIPT
set -o pipefail
export WINEPREFIX=$own/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;\${NATIVE-ucrtbase=n,b}"
export WINEPATH="$cache/windows;$cache/windows/Library/bin"
true | { wine "\$@"; status=\$?; wineserver --kill; wineserver --wait; exit \$status; } 2>&1 | cat
SCRIPT
    launcher <<<"exec bash $own/wine $venv/Scripts/python.exe \"\$@\""
    NATIVE='' quietly bash "$own/wine" winecfg -v win10
    bash "$own/wine" "$cache/windows/python.exe" -m venv "$venv"
    add_foreign windows "$venv/Lib/site-packages"
    "$own/python" -m pip --isolated install -q --no-index --no-compile "$wheel"
    run_demo bash "$own/wine" "$venv/Scripts/facecore.exe"
    FACECORE_DATA='' FACECORE_MODELS=Z:$FACECORE_MODELS "$own/python" -m pytest
}

stage_arm() {
    need gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross qemu-user
    conda arm --platform linux-aarch64 "python=$OLDEST"
    cross_wheel linux-aarch64 ".cpython-${OLDEST/./}-aarch64-linux-gnu.so" "include/python$OLDEST"
    add_foreign aarch64-manylinux_2_28 "$own/packages" "$wheel"
    # Bytecode is the same on every processor, and is ten times as quick to make on this one.
    "$own/builder/bin/python" -m compileall -qq -x '/tests?/' "$cache/arm/lib/python$OLDEST" \
        "$own"/packages/{_pytest,click,facecore,hypothesis,matplotlib,numpy,pandas,PIL,scipy,sklearn}
    # The script is also sys.executable, so that tests can start processes of their own.
    launcher <<SCRIPT
export PYTHONHOME=$cache/arm PYTHONPATH=$own/packages QEMU_CPU=\${QEMU_CPU:-neoverse-n1}
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 $own/python $cache/arm/bin/python$OLDEST "\$@"
SCRIPT
    local show="import facecore; facecore.show_config()"
    "$own/python" -c "$show" | grep "^instruction set *neondot"
    QEMU_CPU=cortex-a53 "$own/python" -c "$show" | grep "^instruction set *portable"
    FACECORE_DATA='' "$own/python" -m pytest -m "not slow and not large" tests/kernels tests/data \
        tests/core/test_{model_file,format_1}.py tests/cli/test_{model_commands,photo_commands}.py
}

stage_macos() { # compiled and linked only, as nothing here can run it
    need clang lld llvm
    conda macos --platform osx-arm64 --no-deps "python=$OLDEST"
    # Zig carries the headers of Apple's C library, and the list of its symbols.
    uv pip install --python python3 --target "$cache/zig" ziglang==0.13.0
    local libc=$cache/zig/ziglang/lib/libc
    # Meson cannot be given a foreign Python for macOS, so its headers are put ahead of ours.
    local headers="-nostdlibinc -isystem $libc/include/any-macos-any"
    build_wheel --cross-file="$PWD/.ci/cross/macos.ini" -Doptimization=0 \
        -Dc_args="$headers -iquote $cache/macos/include/python$OLDEST" -Dc_link_args="-L$libc/darwin"
    python3 -m zipfile -e "$wheel" "$own/unpacked"
    llvm-nm "$own"/unpacked/facecore/_kernels/runtime/dispatch.*.so | grep _loops_neondot
}

stage_exchange() { # after these three stages, each opens the models that all of them saved
    local action platform
    for action in save check; do
        for platform in oldest windows arm; do
            "$work/$platform/python" .ci/exchange.py "$action" ../exchange/models "$platform"
        done
    done
}
