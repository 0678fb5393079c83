#!/usr/bin/env bash
# Packs what make has built as a Debian package for this release and architecture. `make deb` sets the variables.
set -euo pipefail
umask 022
command -v dpkg-shlibdeps >/dev/null || {
    echo "'make deb' needs Debian's packaging tools; install dpkg-dev" >&2
    exit 1
}
mkdir -p "$BUILD/dist"
package=$(realpath "$BUILD")/dist/koshi_${VERSION}_$(dpkg --print-architecture).deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/koshi
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir PYTHONDIR=/usr/lib/python3/dist-packages ZSH_FOLDER=vendor-completions \
    packaging/install.sh >/dev/null
cd "$root"
rm usr/share/koshi/installed-files # dpkg keeps its own list
mv usr/share/doc/koshi/{LICENSE,copyright}
[[ ! -f /usr/share/doc/liblapack-dev/copyright ]] || cp /usr/share/doc/liblapack-dev/copyright usr/share/doc/koshi/copyright.lapack
gzip -9n usr/share/man/man1/koshi.1
strip --strip-unneeded usr/bin/* ".$libdir/libkoshi.so.$VERSION"
strip --strip-debug ".$libdir/libkoshi.a"
mkdir DEBIAN

# The packages of the shared libraries that some files need.
needed_by() {
    (cd "$work" && touch debian/control && dpkg-shlibdeps -O "$@" 2>/dev/null | sed 's/^shlibs:Depends=//')
}
programs=("$root/usr/bin/koshi" "$root$libdir/libkoshi.so.$VERSION")
[[ ! -f usr/bin/koshi-gui ]] || programs+=("$root/usr/bin/koshi-gui")
depends=$(needed_by "${programs[@]}")
recommends=python3-numpy
[[ ! -f usr/bin/koshi-mpi ]] || recommends+=", $(needed_by "$root/usr/bin/koshi-mpi")"

cat >DEBIAN/control <<CONTROL
Package: koshi
Version: $VERSION
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-the koshi authors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk usr | cut -f1)
Depends: $depends, gnuplot-nox | gnuplot-qt | gnuplot-x11
Recommends: $recommends
Suggests: gmsh | occt-draw
Section: science
Priority: optional
Description: FDTD, Ising and curve-fit solver for CPUs and GPUs
 Solves what one text file describes: an electromagnetic model by FDTD, an
 Ising lattice by Monte Carlo, or a curve fit. Holds the programs, the C
 library and the Python package.
CONTROL
echo "activate-noawait ldconfig" >DEBIAN/triggers
echo "libkoshi ${VERSION%%.*} koshi (>= $VERSION)" >DEBIAN/shlibs
cat >DEBIAN/prerm <<'SCRIPT'
#!/bin/sh
rm -rf "${DPKG_ROOT:-}/usr/lib/python3/dist-packages/koshi/__pycache__"
SCRIPT
chmod 755 DEBIAN/prerm
find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
dpkg-deb --root-owner-group -Zxz -z1 --build . "$package" >/dev/null
echo "wrote $package"
