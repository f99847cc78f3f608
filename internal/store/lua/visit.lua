-- Decides the requests in ARGV[4], one after another.

local ADMITTED, WAITING, FULL, LIMITED, WAITING_PAUSED, REFUSED_CLOSED = 0, 1, 2, 3, 4, 5
local MAX_JOIN_ADDRESSES = 250000

-- The verdict on the request at hand. The visitor has a claim if `joined` is set; an insider's prefetch sets only `entered`.
local outcome, entering, hadRow, joined, entered, seatUntil, placeUntil, position, ahead

local function seated(row) joined, entered, seatUntil = row.joined, row.entered, row.at end

local function admit(row)
  entering = occupy(row)
  seated(row)
end

local function keepOut(why)
  outcome = gate == CLOSED and REFUSED_CLOSED or gate == PAUSED and why == WAITING and WAITING_PAUSED or why
  return true
end

local function recentJoins()
  local times = call('HGET', KEYS[JOINS], req.address) or call('HGET', KEYS[OLD_JOINS], req.address) or ''
  local low, high = 0, #times / 8
  while low < high do
    local middle = floor((low + high) / 2)
    if unpack('<d', times, middle * 8 + 1) <= now - MINUTE then low = middle + 1 else high = middle end
  end
  return times:sub(low * 8 + 1)
end

local function refused()
  if gate == CLOSED or size[PRESENT] + size[AWAY] >= queueLimit then return keepOut(FULL) end
  return joinsPerIP > 0 and #recentJoins() / 8 >= joinsPerIP and keepOut(LIMITED)
end

local function hasSpareSeat()
  return gate == RELEASED or size[PRESENT] == 0 and canSeat() and freeSeats() > sum('out', round)
end

local function checkIn(place)
  if gate == RELEASED then
    delete(place)
    return admit(newSeat(place.id, place.since))
  end
  if now - lastCheckIn >= turnValidity and size[PRESENT] + size[AWAY] > freeSeats() then holdUntil = max(holdUntil, now + round) end
  lastCheckIn = now
  if place.state == AWAY and place.missedTurn == 0 then departures = max(0, departures - 1) end
  place.state, place.at, place.source = PRESENT, now, source
  put(place)

  local _, moved = callWaiters(VISIT_BATCH)
  local row = moved and get(place.id)
  if row and row.state == CALLED then return admit(row) end

  keepOut(WAITING)
  joined, placeUntil, ahead = place.since, now + abandonAfter, call('ZRANK', KEYS[READY], place.id)
  position = 1 + (size[AWAY] == 0 and ahead or call('ZRANK', KEYS[LINE], place.id))
end

local function join(since)
  if gate ~= RELEASED and (size[PRESENT] > 0 or not canSeat()) then
    if refused() then return end
    if joinsPerIP > 0 then
      local addresses = call('HLEN', KEYS[JOINS])
      if addresses < MAX_JOIN_ADDRESSES or call('HEXISTS', KEYS[JOINS], req.address) == 1 then
        call('HSET', KEYS[JOINS], req.address, recentJoins() .. pack('<d', now))
        keyMade = keyMade or addresses == 0
      end
    end
  end
  if not req.foreign and req.joined == since then tally('out', since) end
  checkIn({id = req.id, state = PRESENT, since = since, missedTurn = 0})
end

local function greet()
  if not hasSpareSeat() then
    if refused() then return end
    tally('out')
    keepOut(WAITING)
    hadRow, joined, placeUntil, position, ahead = false, now, now + abandonAfter, size[PRESENT] + size[AWAY] + 1, size[PRESENT]
    return
  end
  local row = newSeat(req.id, now)
  if gate == RELEASED then
    row.at, row.entered, hadRow = now + idleTimeout, now, false
    return seated(row)
  end
  enter(row)
  local held = tonumber(call('HGET', KEYS[COUNTS], 'a' .. req.address) or 0)
  if cookielessSeats > 0 and held >= cookielessSeats then
    row.cookie, row.at, placeUntil = ON_PROBATION, now + BRIEF_SEAT, now + abandonAfter
  else
    row.cookie, row.address = AWAITING_COOKIE, req.address
    setCount('a' .. req.address, held + 1)
  end
  put(row)
  entering = true
  seated(row)
end

local function visit()
  if not req.hasTicket and req.purpose ~= PREFETCH then return greet() end
  local row, forSeat, forPlace = appraise()
  if req.purpose == PREFETCH then
    if forSeat or row and row.state == INSIDE then entered = now elseif gate ~= RELEASED then keepOut(WAITING) end
  elseif row and row.state <= CALLED then
    admit(row)
  elseif forSeat then
    if row then delete(row) end
    admit(restoredSeat())
  elseif row then
    checkIn(row)
  elseif forPlace and req.hadRow then
    checkIn({id = req.id, state = PRESENT, since = req.joined, missedTurn = 0})
  elseif forPlace then
    join(req.joined)
  elseif hasSpareSeat() then
    admit(newSeat(req.id, now))
  else
    join(now)
  end
end

advance(VISIT_BATCH)
local requests, from, verdicts = ARGV[4], 1, {}
while from <= #requests do
  if from > 1 and ownClock then now = now + 1 end -- so that they keep their order
  from = readRequest(requests, from)
  outcome, entering, hadRow, joined, entered, seatUntil, placeUntil, position, ahead = ADMITTED, false, true, 0, 0, 0, 0, 0, 0
  visit()
  verdicts[#verdicts + 1] = pack('<BBBddddddd', outcome, entering and 1 or 0, hadRow and 1 or 0,
    now, joined, entered, seatUntil, placeUntil, position, ahead)
end
return finish() .. table.concat(verdicts)
