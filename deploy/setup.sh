#!/bin/sh
# Makes certificates, random passwords and settings. It never replaces a password.
set -eu
umask 077

usage() {
    cat >&2 <<END
usage: setup.sh COMMAND NAME [FOLDER]      (FOLDER is /etc/tonelark unless given)

  certificate HOST    a certificate for that name or IPv4 address; run it again to renew
  server HOST         that, and all that nginx, the workers, PostgreSQL and Mosquitto need
  compose HOST        the same for compose.yaml
  recorder DEVICE     a login at the broker, printed as the recorder's settings
END
    exit 2
}

fail() {
    echo "$1" >&2
    exit 1
}

new_password() {
    openssl rand -hex 24
}

new_key() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -config /dev/null "$@" \
        2>/dev/null || fail "Cannot make a certificate in $folder. It needs OpenSSL 3, and the right to write."
}

certificate() {
    case $name in *[!0-9.]*) host=DNS:$name mask= ;; *) host=IP:$name mask=/255.255.255.255 ;; esac
    # Tablets will trust this authority, so it may vouch for this server and for no other.
    only="permitted;$host$mask,permitted;DNS:localhost,permitted;DNS:mosquitto"
    [ -e ca.key ] || new_key -keyout ca.key -out ca.crt -days 3650 -subj "/CN=Tonelark authority" \
        -addext basicConstraints=critical,CA:TRUE,pathlen:0 -addext keyUsage=critical,keyCertSign \
        -addext "nameConstraints=$only,permitted;IP:127.0.0.1/255.255.255.255"
    # Apple's devices refuse a certificate that lasts over 825 days.
    new_key -keyout new.key -out new.crt -days 820 -subj "/CN=Tonelark server" \
        -CA ca.crt -CAkey ca.key -addext extendedKeyUsage=serverAuth \
        -addext "subjectAltName=$host,DNS:localhost,DNS:mosquitto"
    openssl verify -CAfile ca.crt new.crt >/dev/null 2>&1 ||
        fail "ca.crt was made for another name. Delete ca.key to make a new authority."
    # Copying into the old files keeps their owners.
    cp new.key server.key
    cp new.crt server.crt
    rm new.key new.crt
    chmod 644 ca.crt server.crt
    [ ! -d mosquitto ] || cp server.crt server.key mosquitto/
}

# Passwords go through a pipe, where other users cannot see them.
add_login() {
    hash='file=$(mktemp) && cat >"$file" && mosquitto_passwd -U "$file" && cat "$file" && rm "$file"'
    runner=
    command -v mosquitto_passwd >/dev/null || runner="docker run --rm -i eclipse-mosquitto:2"
    printf '%s:%s\n' "$1" "$2" | $runner sh -c "$hash" >>mosquitto/passwords
}

# The hosts of the database and the broker, the broker's account, and then the workers.
server() {
    [ ! -e service.env ] || fail "$folder/service.env exists, so this server is set up already."
    mkdir -p mosquitto
    certificate
    cp "$deploy/mosquitto.acl" mosquitto/acl
    new_password >database.password
    password=$(new_password)
    add_login _service "$password"
    cat >service.env <<END
TONELARK_PUBLIC_URL=https://$name
TONELARK_DATABASE=postgresql://tonelark:$(cat database.password)@$1:5432/tonelark
TONELARK_MQTT=mqtts://_service:$password@$2:8883
TONELARK_MQTT_CA=/etc/tonelark/ca.crt
END
    [ "$(id -u)" != 0 ] || chown -R "$3" mosquitto
    shift 3
    printf 'server %s fail_timeout=2s;\n' "$@" >workers.conf
    echo "Set up $folder for https://$name"
}

recorder() {
    [ -e service.env ] || fail "Run 'setup.sh server HOST' first."
    case $name in _service | *.*) fail "Name a recorder with letters, digits, - and _." ;; esac
    ! grep -q "^$name:" mosquitto/passwords ||
        fail "$name has a login. To replace it, delete its line in $folder/mosquitto/passwords."
    password=$(new_password)
    add_login "$name" "$password"
    cat <<END
device = "$name"
mqtt = "mqtts://$name:$password@$(sed -n 's|^TONELARK_PUBLIC_URL=https://||p' service.env):8883"
ca_file = "/etc/tonelark/ca.crt"
feed_service = true
END
}

[ $# -eq 2 ] || [ $# -eq 3 ] || usage
deploy=$(cd "$(dirname "$0")" && pwd) name=$2 folder=${3:-/etc/tonelark}
case $1 in certificate | server | compose | recorder) ;; *) usage ;; esac
case $name in "" | -* | *[!A-Za-z0-9._-]*) fail "A name has only letters, digits, -, _ and dots." ;; esac
[ -d "$folder" ] || install -d -m 755 "$folder"
cd "$folder"
case $1 in
server) server localhost localhost mosquitto 127.0.0.1:8765 127.0.0.1:8766 ;;
compose) server postgres mosquitto 1883:1883 worker:8765 ;;
*) "$1" ;;
esac
