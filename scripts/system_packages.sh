#!/bin/sh
# Installs what no wheel provides, or prints the command that does. usage: system_packages.sh uv|run|test
set -eu
python=.venv/bin/python
debian="" fedora="" mac=""

require_package() {
    debian="$debian $1" fedora="$fedora $2" mac="$mac $3"
}

case $1 in
uv)
    python3 -c 'import ensurepip' 2>/dev/null || require_package python3-venv python3 uv
    ;;
run)
    $python -c 'import ctypes.util as c; exit(not c.find_library("cairo"))' || require_package libcairo2 cairo cairo
    ;;
test)
    command -v chromium >/dev/null || require_package chromium chromium chromium
    # Chromium's default fonts must have the metrics of the ones that PNGs use.
    [ "$(uname)" != Linux ] || fc-list 2>/dev/null | grep -q Liberation ||
        require_package fonts-liberation liberation-fonts ""
    # Playwright's driver links to it.
    [ "$(uname)" != Linux ] || $python -c 'import ctypes; ctypes.CDLL("libatomic.so.1")' 2>/dev/null ||
        require_package libatomic1 libatomic ""
    command -v rsvg-convert >/dev/null || require_package librsvg2-bin librsvg2-tools librsvg
    command -v curl >/dev/null || require_package curl curl curl
    command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ||
        require_package postgresql postgresql-server postgresql
    ;;
esac

if [ -n "$debian" ]; then
    if command -v apt-get >/dev/null; then
        line="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends$debian"
    elif command -v dnf >/dev/null; then
        line="dnf install -y$fedora"
    else
        echo "Install these, then try again:$mac (with Homebrew: brew install$mac)" >&2
        exit 1
    fi
    if [ "$(id -u)" = 0 ]; then
        sh -c "$line"
    elif sudo -n true 2>/dev/null; then
        sudo sh -c "$line"
    else
        echo "Run this, then try again: sudo sh -c '$line'" >&2
        exit 1
    fi
fi
