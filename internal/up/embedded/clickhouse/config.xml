<!-- Written again at every start. -->
<clickhouse>
  <timezone>UTC</timezone>

  <!-- The machine is shared with whatever else its user is doing. -->
  <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
  <mark_cache_size>134217728</mark_cache_size>
  <background_pool_size>4</background_pool_size>
  <!-- MergeTree refuses a pool with fewer than 25 slots: size times ratio. -->
  <background_merges_mutations_concurrency_ratio>8</background_merges_mutations_concurrency_ratio>
  <background_schedule_pool_size>16</background_schedule_pool_size>
  <background_common_pool_size>2</background_common_pool_size>
  <background_fetches_pool_size>2</background_fetches_pool_size>
  <background_move_pool_size>2</background_move_pool_size>

  <users_config>config.xml</users_config>
  <profiles>
    <default/>
    <startup><max_sessions_for_user>1</max_sessions_for_user></startup>
  </profiles>
  <quotas><default/></quotas>
  <users>
    <!-- The start-up query runs as this user, who cannot have a password. That query holds the user's only session,
         so nobody else can log in as it. Narrow grants are not enough: the scalar file() function ignores them. -->
    <default>
      <password/>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>startup</profile>
      <quota>default</quota>
      <grants>
        <query>GRANT SYSTEM LISTEN ON *.*</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </default>
    <yarntrail>
      <password_sha256_hex>PASSWORD_HASH</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <access_management>1</access_management>
    </yarntrail>
  </users>
</clickhouse>
