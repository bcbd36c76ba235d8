#!/bin/sh
# pack.sh TREE VERSION DEB SONAME...: packs an installed tree. The sonames are loaded at run time.
set -eu
here=$(realpath "${0%/*}") tree=$(realpath "$1") version=$2 deb=$3
shift 3
strip --strip-debug "$tree"/usr/bin/*
find "$tree/usr/share/man" -type f -exec gzip -9n {} +
cp "$tree/usr/share/doc/lookback/LICENSE" "$tree/usr/share/doc/lookback/copyright"

# dpkg-shlibdeps wants a source package around it, and sees only libraries that are linked.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work/debian"
touch "$work/debian/control"
for soname; do echo "-l:$soname"; done |
    xargs ld -shared -L/usr/lib/x86_64-linux-gnu -o "$work/loaded"
depends=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$tree"/usr/bin/* loaded)

size=$(du -sk "$tree" | cut -f 1)
sums=$(cd "$tree" && find usr -type f -exec md5sum {} +)
install -D -t "$tree/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
echo "$sums" >"$tree/DEBIAN/md5sums"
echo /etc/lookback/agent.conf >"$tree/DEBIAN/conffiles"
sed "s#\${version}#$version#; s#\${size}#$size#; s#\${depends}#${depends#*=}#" "$here/control" \
    >"$tree/DEBIAN/control"
chmod -R u=rwX,go=rX "$tree"
dpkg-deb --root-owner-group -Zxz -z3 --build "$tree" "$deb"
