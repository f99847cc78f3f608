-- A node's call each second. It takes the node's report, and returns the news and then the other nodes' profiles.
-- KEYS: the cluster's hash, the nodes' hash, and the keys of the active and the rehearsal tables.

local call = redis.call
local CLUSTER, NODES = KEYS[1], KEYS[2]
-- A node that has not called for so many seconds is taken to be gone.
local NODE_SILENCE = 5
local MAX_NODES = 1000

local report = unpackReport(ARGV[1])
local time = call('TIME')
local seconds = tonumber(time[1])
local now = seconds * SECOND + time[2]

-- A server may deny INFO. Failovers then go unnoticed, and the node says so.
local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match('\n' .. field .. ':(%S+)') or ''
end

if call('HLEN', NODES) < MAX_NODES or call('HEXISTS', NODES, report.node) == 1 then
  call('HSET', NODES, report.node, cmsgpack.pack(seconds, report.mode, report.profile))
end
local profiles, modesInUse, nodes = {}, {[report.mode] = true}, call('HGETALL', NODES)
for i = 1, #nodes, 2 do
  local seen, mode, profile = cmsgpack.unpack(nodes[i + 1])
  if math.abs(seconds - seen) > NODE_SILENCE then
    call('HDEL', NODES, nodes[i])
    call('HSET', CLUSTER, 'missed', seconds)
  else
    modesInUse[mode] = true
    if nodes[i] ~= report.node then profiles[#profiles + 1] = profile end
  end
end

local server, knownServer = info('replication', 'master_replid'), call('HGET', CLUSTER, 'server')
local revision = tonumber(call('HGET', CLUSTER, 'revision') or 0)
-- A node that has yet to hear of a live change may not know its own mode.
local callerIsUpToDate = report.revision >= revision
-- After an outage all nodes seem silent, so the first one back cannot tell which modes are in use.
local noNodeIsMissing = math.abs(seconds - (call('HGET', CLUSTER, 'missed') or 0)) > NODE_SILENCE

-- Takes a mode, and how many of KEYS come before its tables' keys.
local function checkTables(mode, keysBefore)
  local state = KEYS[keysBefore + STATE]
  if call('STRLEN', state) <= NUMBER_SIZE then return end -- there are no such tables
  if callerIsUpToDate and noNodeIsMissing and not modesInUse[mode] then
    -- Only the epoch stays, so that its tickets start no recovery.
    call('SET', state, call('GETRANGE', state, 0, NUMBER_SIZE - 1), 'EX', KEY_LIFE)
    call('UNLINK', unpack(KEYS, keysBefore + 1, keysBefore + STATE - 1))
  elseif knownServer and knownServer ~= server then
    -- A failover can lose writes, so the tables begin a new epoch with the rows they have.
    call('SETRANGE', state, 0, packNumber(now))
  end
end
checkTables(ACTIVE_MODE, 2)
checkTables(MONITOR_MODE, 2 + STATE)

call('HSET', CLUSTER, 'server', server)
call('HSETNX', CLUSTER, 'alert', tostring(report.alerting))
call('HSETNX', CLUSTER, 'born', time[1] .. '.' .. time[2])
local responses = call('HINCRBY', CLUSTER, 'responses', report.responses)
local errors = call('HINCRBY', CLUSTER, 'errors', report.errors)
local logLatency = call('HINCRBYFLOAT', CLUSTER, 'log_latency', report.logLatency)
call('EXPIRE', CLUSTER, KEY_LIFE)
call('EXPIRE', NODES, KEY_LIFE)

local record, alert, born = unpack(call('HMGET', CLUSTER, 'record', 'alert', 'born'))
local news = packNews({
  now = now, evictionPolicy = info('memory', 'maxmemory_policy'),
  revision = revision, record = record or '', alerting = alert == 'true', born = born,
  responses = responses, errors = errors, logLatency = tonumber(logLatency),
})
return {news, unpack(profiles)}
