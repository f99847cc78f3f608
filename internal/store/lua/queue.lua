local VISIT_BATCH, TICK_BATCH = 8, 128

local function markAway(place)
  place.state = AWAY
  put(place)
  if place.missedTurn == 0 then departures = departures + 1 end
end

-- Reports whether it stopped only because the batch was used up, and whether it did anything.
local function callWaiters(batch)
  for done = 0, batch - 1 do
    if size[PRESENT] == 0 or not canSeat() then return false, done > 0 end
    local place = firstPresent()
    if place.at + turnValidity <= now then
      markAway(place)
    else
      local turn = newSeat(place.id, place.joined)
      turn.lastSeen, turn.stood, turn.at, turn.source = place.at, place.since, now + turnValidity, place.source
      if place.missedTurn == 1 then turn.at = max(turn.at, place.at + abandonAfter) end
      delete(place)
      put(turn)
    end
  end
  return true, true
end

local function requeue(turn)
  local place = {id = turn.id, state = AWAY, since = turn.stood, at = turn.lastSeen, joined = turn.joined, missedTurn = 1, source = turn.source}
  delete(turn)
  put(place)
  return place
end

local function unspend(id)
  size[SPENT] = size[SPENT] - call('ZREM', KEYS[SPENT], id)
  call('HDEL', KEYS[ROWS], 's' .. id)
end

local function expireOne()
  local id = due(INSIDE, now) or due(CALLED, now) or due(PRESENT, now - turnValidity) or due(AWAY, now - abandonAfter)
  if not id then
    id = due(SPENT, now)
    if id then unspend(id) end
    return id
  end
  local row = get(id)
  if row.state == INSIDE then
    endStay(row)
  elseif row.state == CALLED then
    missedTurns, seatSeconds = missedTurns + 1, seatSeconds + min(row.at - row.since, idleTimeout) / SECOND
    requeue(row)
  elseif row.state == PRESENT then
    markAway(row)
  else
    delete(row)
    abandoned = abandoned + 1
    local pass = row.since < 0 and call('HGET', KEYS[COUNTS], 'p' .. id)
    if pass then
      unspend(pass)
      call('HDEL', KEYS[COUNTS], 'p' .. id)
    end
  end
  return id
end

local function advance(batch)
  if now - flowAsOf >= SECOND then observeFlow() end
  if now >= joinsTurnAt then
    joinsTurnAt = now + MINUTE
    call('UNLINK', KEYS[OLD_JOINS])
    if call('EXISTS', KEYS[JOINS]) == 1 then call('RENAME', KEYS[JOINS], KEYS[OLD_JOINS]) end
  end
  local expired = 0
  while now >= expiryResumes and expired < batch and expireOne() do expired = expired + 1 end
  return callWaiters(batch) or expired == batch
end
