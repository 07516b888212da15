#!/busybox sh
# The guest's first process: mounts the host's files, runs the command among them, and powers off.
# shellcheck shell=sh
set -eu
/busybox mkdir -p /bin /host /layer /new /exchange /kept
/busybox --install -s /bin
for module in /*.ko; do
    insmod "$module"
done

share=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$share" exchange /exchange
mount -t 9p -o "$share,ro,cache=loose" root /host
mount -t tmpfs none /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work none /new

# The directory stays in sight even if it lies under one of the fresh file systems.
directory=$(cat /exchange/directory)
mount -t 9p -o "$share" shared /kept 2>/dev/null || mount --bind "/new$directory" /kept
mkdir -p /new/proc /new/sys /new/dev /new/run /new/tmp
mount -t proc none /new/proc
mount -t sysfs none /new/sys
mount -t devtmpfs none /new/dev
mkdir /new/dev/pts /new/dev/shm
mount -t devpts none /new/dev/pts
ln -s /proc/self/fd /new/dev/fd
for place in dev/shm run tmp; do
    mount -t tmpfs none "/new/$place"
done
mkdir -p "/new$directory" /new/run/exchange
mount --move /kept "/new$directory"
mount --move /exchange /new/run/exchange
cp /busybox /new/run/busybox
ip link set lo up
# Debian's kernel starts with 3, which no other has.
echo 2 >/new/proc/sys/kernel/perf_event_paranoid

# Not chroot, under which no user namespace can be made.
# shellcheck disable=SC2016 # the inner shell expands them
exec switch_root /new /bin/sh -c '
    cd "$0" && : >/run/exchange/booted
    exec 3<>"$(echo /dev/vport*p1)"
    { sh /run/exchange/command <&3 3<&- 2>&1; echo $? >/run/status; } | cat >&3
    cp /run/status /run/exchange/status
    /run/busybox poweroff -f' "$directory"
