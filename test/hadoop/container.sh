# What every container runs: it hands over its tokens, then does as it is told through a named pipe.
# It ends by itself once the cluster's folder or the test process is gone, so a killed NodeManager leaves no orphan.
dir=$1 owner=$2
cp "$HADOOP_TOKEN_FILE_LOCATION" "$dir/$CONTAINER_ID.tokens"
mkfifo "$dir/$CONTAINER_ID.orders"
exec 3<>"$dir/$CONTAINER_ID.orders"
: >"$dir/$CONTAINER_ID.ready"
while [[ -d $dir ]] && kill -0 "$owner"; do
  read -r -t 1 order <&3 && eval "$order"
done
