-- A node's call each second. It reports, and hears what all nodes share besides the tables.
-- KEYS: the cluster's hash, the nodes' hash, and the keys of the active and the rehearsal tables.

local call = redis.call
local CLUSTER, NODES, TABLE_KEYS = KEYS[1], KEYS[2], (#KEYS - 2) / 2
local KEY_LIFE, NODE_SILENCE, MAX_NODES = 86400, 5, 1000
local node, revision, mode, profile, alert, responses, errors, logLatency = unpack(ARGV)
local time = call('TIME')
local seconds = tonumber(time[1])

-- A server may deny INFO. Failovers then pass unnoticed, and the node says so.
local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match('\n' .. field .. ':(%S+)') or ''
end

if call('HLEN', NODES) < MAX_NODES or call('HEXISTS', NODES, node) == 1 then
  call('HSET', NODES, node, cmsgpack.pack(seconds, mode, profile))
end
local profiles, modes, nodes = {}, {[mode] = true}, call('HGETALL', NODES)
for i = 1, #nodes, 2 do
  local seen, itsMode, itsProfile = cmsgpack.unpack(nodes[i + 1])
  if math.abs(seconds - seen) > NODE_SILENCE then
    call('HDEL', NODES, nodes[i])
    call('HSET', CLUSTER, 'missed', seconds)
  else
    modes[itsMode] = true
    if nodes[i] ~= node then profiles[#profiles + 1] = itsProfile end
  end
end

local server, knownServer = info('replication', 'master_replid'), call('HGET', CLUSTER, 'server')
-- A node that has yet to hear of a live change may not know its own mode.
local informed = tonumber(revision) >= tonumber(call('HGET', CLUSTER, 'revision') or 0)
-- After an outage all nodes seem silent, and the first one back must not speak for them.
local complete = math.abs(seconds - (call('HGET', CLUSTER, 'missed') or 0)) > NODE_SILENCE
for i, tablesMode in ipairs({'active', 'monitor'}) do
  local last = 2 + i * TABLE_KEYS
  local state = KEYS[last]
  if call('STRLEN', state) <= 8 then
    -- There are no such tables.
  elseif informed and complete and not modes[tablesMode] then
    -- Only the epoch stays, so that its tickets start no recovery.
    call('SET', state, call('GETRANGE', state, 0, 7), 'EX', KEY_LIFE)
    call('UNLINK', unpack(KEYS, last - TABLE_KEYS + 1, last - 1))
  elseif knownServer and knownServer ~= server then
    -- A failover can lose writes, so the tables begin a new epoch with the rows they have.
    call('SETRANGE', state, 0, struct.pack('<d', seconds * 1e6 + time[2]))
  end
end

call('HSET', CLUSTER, 'server', server)
call('HSETNX', CLUSTER, 'alert', alert)
call('HSETNX', CLUSTER, 'born', time[1] .. '.' .. time[2])
call('HINCRBY', CLUSTER, 'responses', responses)
call('HINCRBY', CLUSTER, 'errors', errors)
call('HINCRBYFLOAT', CLUSTER, 'log_latency', logLatency)
call('EXPIRE', CLUSTER, KEY_LIFE)
call('EXPIRE', NODES, KEY_LIFE)

local shared = call('HMGET', CLUSTER, 'revision', 'record', 'alert', 'born', 'responses', 'errors', 'log_latency')
return {time[1], time[2], info('memory', 'maxmemory_policy'),
  shared[1] or '0', shared[2] or '', shared[3], shared[4], shared[5], shared[6], shared[7], unpack(profiles)}
