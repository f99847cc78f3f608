-- Rows, and the sorted sets that order them. A row's `filed` is the state that the sets have it under.

local NO_ADDRESS = '\0\0\0\0\0\0\0\0'
local PLACE_FORMAT, SEAT_FORMAT = '<BdddB', '<BddddddddBBc8'

local function get(id)
  local raw = call('HGET', KEYS[ROWS], id)
  if not raw then return nil end
  local state, since, at, joined, missedTurn, rest = unpack(PLACE_FORMAT, raw)
  if state > CALLED then
    return {id = id, state = state, filed = state, since = since, at = at, joined = joined, missedTurn = missedTurn, source = raw:sub(rest)}
  end
  local _, _, _, _, lastSeen, entered, stood, extended, ticketsLapse, leaving, cookie, address, rest = unpack(SEAT_FORMAT, raw)
  return {id = id, state = state, filed = state, since = since, at = at, joined = joined, lastSeen = lastSeen, entered = entered,
    stood = stood, extended = extended, ticketsLapse = ticketsLapse, leaving = leaving == 1, cookie = cookie, address = address,
    source = raw:sub(rest)}
end

local function unfile(state, id)
  call('ZREM', KEYS[state], id)
  if state == PRESENT then call('ZREM', KEYS[READY], id) end
  size[state] = size[state] - 1
end

-- A row keeps its `since`, and its table, until it is deleted.
local function put(row)
  local id, state, filed = row.id, row.state, row.filed
  if filed ~= state then
    if filed then unfile(filed, id) else call('ZADD', KEYS[state <= CALLED and SEATS or LINE], row.since, id) end
    if state == PRESENT then call('ZADD', KEYS[READY], row.since, id) end
    size[state], row.filed = size[state] + 1, state
    keyMade = keyMade or size[state] == 1
  end
  call('ZADD', KEYS[state], row.at, id)
  -- The estimate needs the first seat's expiry exactly, and 0 has it looked up.
  if state == INSIDE then earliest[state] = 0 elseif row.at < earliest[state] then earliest[state] = row.at end
  call('HSET', KEYS[ROWS], id, (state > CALLED and pack(PLACE_FORMAT, state, row.since, row.at, row.joined or row.since, row.missedTurn) or
    pack(SEAT_FORMAT, state, row.since, row.at, row.joined, row.lastSeen, row.entered, row.stood, row.extended, row.ticketsLapse,
      row.leaving and 1 or 0, row.cookie, row.address)) .. row.source)
end

local function delete(row)
  if not row.filed then return end
  unfile(row.filed, row.id)
  call('ZREM', KEYS[row.filed <= CALLED and SEATS or LINE], row.id)
  call('HDEL', KEYS[ROWS], row.id)
  if row.filed == INSIDE then earliest[INSIDE] = 0 end
  row.filed = nil
end

-- Returns the identity whose `at` is the earliest in a state, if that is no later than the cutoff.
local function due(state, cutoff)
  if earliest[state] > cutoff then return nil end
  local first = call('ZRANGE', KEYS[state], '0', '0', 'WITHSCORES')
  earliest[state] = tonumber(first[2]) or NEVER
  return earliest[state] <= cutoff and first[1]
end

local function firstPresent() return get(call('ZRANGE', KEYS[READY], '0', '0')[1]) end

local function setCount(name, value)
  keyMade = call('HSET', KEYS[COUNTS], name, value) == 1 and call('TTL', KEYS[COUNTS]) < 0 or keyMade
end
