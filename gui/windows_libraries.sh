#!/usr/bin/env bash
# usage: windows_libraries.sh HOST FOLDER
# Builds the static libraries that koshi needs on Windows into FOLDER/{include,lib,licences}, from Debian's source
# packages. They come from the mirrors that apt is set up with; the system's own apt state is not touched.
set -euo pipefail
host=$1
lapack_routines=$(sed -n 's/^void \([sdcz][a-z0-9]*\)_(.*/\1/p' "$(dirname "$0")/../common/linear_algebra.c")
rm -rf "$2/work"
mkdir -p "$2"/{include,lib,licences,work/lists/partial}
prefix=$(realpath "$2")
cd "$prefix/work"

# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Component: main' |
    sort -u >sources.list
if [[ ! -s sources.list ]]; then
    echo "apt knows no Debian mirror; run 'apt-get update', or set WINDOWS_LIBRARIES to libraries of your own" >&2
    exit 1
fi
apt=(-o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/nonexistent
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
apt-get -qq "${apt[@]}" update

# The newest version that the mirror has: it may list one whose source it does not carry.
fetch() {
    local version
    for version in $(apt-cache "${apt[@]}" showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -ruV); do
        echo "fetch $1 $version"
        apt-get -qq "${apt[@]}" source "$1=$version" && return
    done
    return 1
}

with_autotools() {
    { [[ -x configure ]] || autoreconf --install; } &&
        ./configure --host="$host" --prefix="$prefix" --disable-shared --disable-maintainer-mode \
            --disable-dependency-tracking CC="$host-gcc" CFLAGS=-O2 CPPFLAGS= LDFLAGS= "$@" &&
        make install
}

with_cmake() {
    CFLAGS=-O2 CXXFLAGS=-O1 CPPFLAGS='' LDFLAGS='' cmake -B objects -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_COMPILER="$host-gcc" -DCMAKE_CXX_COMPILER="$host-g++-posix" -DCMAKE_FIND_ROOT_PATH="/usr/$host" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY -DCMAKE_INSTALL_PREFIX="$prefix" -DBUILD_SHARED_LIBS=OFF "$@" &&
        make -C objects install
}

build() { # the package, how to build it, and its options
    local package=$1
    shift
    fetch "$package"
    echo "build $package"
    (cd "$package"-*/ && "$@" && cp debian/copyright "$prefix/licences/$package.txt") >"$package.log" 2>&1 || {
        tail -n 30 "$package.log" >&2
        exit 1
    }
}
build geos with_cmake -DBUILD_{TESTING,GEOSOP,BENCHMARKS,DOCUMENTATION}=OFF
build libzip with_cmake -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO,BZIP2,LZMA,ZSTD}=OFF \
    -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF
build libyaml with_autotools CPPFLAGS=-DYAML_DECLARE_STATIC
build libpng1.6 with_autotools
build libmicrohttpd with_autotools --disable-https --disable-doc --disable-examples --disable-curl --disable-bauth \
    --disable-dauth --disable-postprocessor --disable-httpupgrade

# Of LAPACK and its BLAS, only the routines that koshi calls and those that they call in turn.
fetch lapack
echo "build lapack"
(
    cd lapack-*/ && mkdir objects && cp debian/copyright "$prefix/licences/lapack.txt"
    fortran=("$host-gfortran" -O2 -frecursive -Jobjects -c)
    for module in la_constants.f90 la_xisnan.F90; do
        "${fortran[@]}" "SRC/$module" -o "objects/${module%.*}.o"
    done
    wanted=$lapack_routines
    while [[ $wanted ]]; do
        for name in $wanted; do
            source=$(find SRC BLAS/SRC INSTALL -maxdepth 1 -name "$name.[fF]*" -print -quit)
            "${fortran[@]}" "$source" -o "objects/$name.o"
        done
        wanted=$("$host-nm" -u objects/*.o | sed -n 's/^ *U \([a-z][a-z0-9_]*\)_$/\1/p' | sort -u |
            while read -r name; do [[ $name == xerbla || -f objects/$name.o ]] || echo "$name"; done)
    done
    "$host-ar" rcs "$prefix/lib/liblapack.a" objects/*.o
)

cp /usr/share/doc/libz-mingw-w64-dev/copyright "$prefix/licences/zlib.txt"
cp /usr/share/doc/mingw-w64-common/copyright "$prefix/licences/mingw-w64.txt"
cp /usr/share/common-licenses/LGPL-2.1 "$prefix/licences/"
[[ ! -d /usr/include/CL ]] || cp -r /usr/include/CL "$prefix/include/"
cd "$prefix"
rm -rf work
