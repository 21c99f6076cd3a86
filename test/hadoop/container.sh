# What every container runs: it hands over its tokens, then does as it is told through a named pipe.
dir=$1 owner=$2 LC_ALL=C
cp "$HADOOP_TOKEN_FILE_LOCATION" "$dir/$CONTAINER_ID.tokens"
mkfifo "$dir/$CONTAINER_ID.orders" "$dir/$CONTAINER_ID.silence"
exec 3<>"$dir/$CONTAINER_ID.orders" 4<>"$dir/$CONTAINER_ID.silence"

# A killed NodeManager leaves its containers running. They end once the cluster's folder or the test process is gone.
while kill -0 $$; do
  [[ -d $dir ]] && kill -0 "$owner" || kill -9 $$
  read -r -t 1 <&4
done 2>/dev/null &

: >"$dir/$CONTAINER_ID.ready"
while read -r order <&3; do
  eval "$order"
done
