-- Decides the requests in ARGV[4], one after another. Returns the figures, and then a verdict for each.
-- The verdict on the request at hand is in variables such as verdictOutcome, one for each field of its record.
-- The visitor gets a ticket if verdictJoined is set. An insider's prefetch sets only verdictEntered.

local function describeSeat(row)
  verdictJoined, verdictEntered, verdictSeatUntil = row.joined, row.entered, row.at
  verdictExtended = row.at == row.extendedUntil
  if row.cookie == OVER_COOKIELESS_LIMIT then verdictHadRow, verdictPlaceUntil = false, row.entered + abandonAfter end
end

local function admit(row)
  verdictTookSeat = useSeat(row)
  describeSeat(row)
end

-- Sets the outcome for a visitor who is not admitted. The gate and the opening may give a more exact one.
local function keepOut(outcome)
  if gate == GATE_CLOSED then
    outcome = OUTCOME_CLOSED
  elseif outcome == OUTCOME_WAITING and gate == GATE_PAUSED then
    outcome = OUTCOME_PAUSED
  elseif outcome == OUTCOME_WAITING and early then
    outcome = OUTCOME_NOT_OPEN
  end
  verdictOutcome = outcome
end

-- Returns when the request's address took places within the window, as packed numbers, oldest first.
local function recentJoins()
  local times = call('HGET', KEYS[JOINS], req.address) or call('HGET', KEYS[OLD_JOINS], req.address) or ''
  local low, high = 0, #times / NUMBER_SIZE
  while low < high do
    local middle = floor((low + high) / 2)
    if unpackNumber(times, middle * NUMBER_SIZE + 1) <= now - JOIN_WINDOW then low = middle + 1 else high = middle end
  end
  return times:sub(low * NUMBER_SIZE + 1)
end

local function noteJoin()
  local addresses = call('HLEN', KEYS[JOINS])
  if addresses < MAX_JOIN_ADDRESSES or call('HEXISTS', KEYS[JOINS], req.address) == 1 then
    call('HSET', KEYS[JOINS], req.address, recentJoins() .. packNumber(now))
    if addresses == 0 then keysNeedExpiry = true end
  end
end

-- Returns the outcome that denies the visitor a new place, or nil.
local function refusal()
  if gate == GATE_CLOSED then return OUTCOME_CLOSED end
  if verdictPass == PASS_ACCEPTED then return nil end
  if queueLength() >= queueLimit then return OUTCOME_FULL end
  if joinsPerIP > 0 and #recentJoins() / NUMBER_SIZE >= joinsPerIP then return OUTCOME_LIMITED end
end

-- Returns the outcome that denies the visitor any new row, or nil.
local function exclusion()
  if verdictPass == PASS_ACCEPTED then return nil end
  if presale then return OUTCOME_INVITE_ONLY end
  if isAtAddressLimit() then return OUTCOME_LIMITED end
end

local function checkPass()
  if size[VOIDED] > 0 and call('HEXISTS', KEYS[ROWS], VOID_UP_TO .. req.passID) == 1 then return PASS_SPENT end
  return now < req.passExpires and PASS_ACCEPTED or PASS_EXPIRED
end

-- Moves a place up to where the draw or a pass puts it, and returns its standing.
local function moveUp(place)
  local since, ownTicket = place.since, req.joined == place.joined
  local standing = BY_ARRIVAL
  if since < 0 then
    standing = FRONT
  elseif since <= LOTS or early then
    standing = DRAWN
  end
  local ticketCounts = req.hadRow or now - req.issued <= round
  if ownTicket and ticketCounts and req.standing > standing then standing = req.standing end
  if standing ~= FRONT and verdictPass == PASS_ACCEPTED and gate ~= GATE_CLOSED then
    standing, verdictClaimedPass = FRONT, true
    void(req.passID, 0, req.passExpires)
    setCount(PASS_OF .. place.id, req.passID)
  end
  if standing == FRONT then
    since = place.joined - PASS_LEAD
  elseif standing == DRAWN and ownTicket and req.lot > 0 and since == place.joined then
    since = req.lot
  end
  if since ~= place.since then
    delete(place)
    place.since = since
  end
  return standing
end

local function newPlace(joined)
  return {id = req.id, state = PRESENT, since = joined, joined = joined, missedTurn = false, group = req.group}
end

-- Marks a waiter present, and admits them if that makes it their turn.
local function checkIn(place)
  if gate == GATE_RELEASED then
    delete(place)
    local seat = newSeat(place.id, place.joined)
    seat.group = place.group
    return admit(seat)
  end
  local allWereSilent = now - lastCheckIn >= turnValidity
  if allWereSilent and queueLength() > freeSeats() then holdUntil = max(holdUntil, now + round) end
  lastCheckIn = now
  if place.state == AWAY and not place.missedTurn then departures = max(0, departures - 1) end
  place.state, place.at, place.source = PRESENT, now, source
  local standing = moveUp(place)
  if presale and standing ~= FRONT then
    delete(place)
    return keepOut(OUTCOME_INVITE_ONLY)
  end
  put(place)

  local _, lineMoved = callWaiters(VISIT_BATCH)
  local row = lineMoved and get(place.id)
  if row and row.state == CALLED then return admit(row) end

  keepOut(OUTCOME_WAITING)
  verdictJoined, verdictPlaceUntil, verdictStanding = place.joined, now + abandonAfter, standing
  if early then return end
  verdictAhead = call('ZRANK', KEYS[READY], place.id)
  verdictPosition = 1 + (size[AWAY] == 0 and verdictAhead or call('ZRANK', KEYS[LINE], place.id))
end

-- Gives a first row to a visitor whose ticket has come back.
local function join(joined)
  local excluded = exclusion()
  if excluded then return keepOut(excluded) end
  if mustWait() then
    local refused = refusal()
    if refused then return keepOut(refused) end
    if joinsPerIP > 0 then noteJoin() end
  end
  if not req.fromLostTables and req.joined == joined then addToCounter('out', joined, -1) end
  verdictQueued = true
  checkIn(newPlace(joined))
end

-- Returns how many of the address's seats await their cookie, and whether that is all it may have.
local function cookielessSeatsHeld()
  local held = tonumber(call('HGET', KEYS[COUNTS], COOKIELESS_AT .. req.address) or 0)
  return held, cookielessSeats > 0 and held >= cookielessSeats
end

local function seatWithoutCookie(held, atLimit)
  local row = newSeat(req.id, now)
  if gate == GATE_RELEASED then
    row.at, row.entered, verdictHadRow = firstExpiry(now), now, false
    return describeSeat(row)
  end
  enter(row)
  if atLimit then
    row.cookie, row.at = OVER_COOKIELESS_LIMIT, min(row.at, now + BRIEF_SEAT)
  else
    row.cookie, row.address = AWAITING_COOKIE, req.address
    setCount(COOKIELESS_AT .. req.address, held + 1)
  end
  put(row)
  verdictTookSeat = true
  describeSeat(row)
end

-- Answers a request without a ticket. It never adds to the queue or spends a pass.
local function firstContact()
  local excluded = exclusion()
  if excluded then return keepOut(excluded) end
  if hasSpareSeat() then
    local held, atLimit = cookielessSeatsHeld()
    local mustShowCookie = atLimit and limitsRate()
    if not mustShowCookie then return seatWithoutCookie(held, atLimit) end
  elseif mustWait() then
    local refused = refusal()
    if refused then return keepOut(refused) end
    setCount('lastWithoutSeat', now)
  end
  countEvent('out')
  keepOut(OUTCOME_WAITING)
  verdictHadRow, verdictJoined, verdictPlaceUntil = false, now, now + abandonAfter
  if early then
    verdictStanding = DRAWN
  elseif verdictPass == PASS_ACCEPTED then
    verdictPosition = call('ZCOUNT', KEYS[LINE], '-inf', -1) + 1
    verdictAhead = call('ZCOUNT', KEYS[READY], '-inf', -1)
  else
    verdictPosition, verdictAhead = queueLength() + 1, size[PRESENT]
  end
end

local function prefetch(row, forSeat)
  if forSeat or (row and row.state == INSIDE) then
    verdictEntered = now
  elseif gate ~= GATE_RELEASED then
    keepOut(OUTCOME_WAITING)
  end
end

local function anonymous()
  if presale then return keepOut(OUTCOME_INVITE_ONLY) end
  local _, atLimit = cookielessSeatsHeld()
  if not hasSpareSeat() or (atLimit and limitsRate()) then keepOut(OUTCOME_WAITING) end
end

local function decide()
  if req.purpose == ANONYMOUS then return anonymous() end
  local wantsIn = req.purpose == BROWSE or req.purpose == POLL
  if wantsIn and not req.hasTicket then return firstContact() end
  if req.reclaims and not reclaim() then
    verdictOutcome, verdictPlaceIsGone = OUTCOME_WAITING, true
    return
  end
  local row, forSeat, forPlace = lookUpVisitor()
  if req.purpose == PREFETCH then
    prefetch(row, forSeat)
  elseif not wantsIn then
    row = seatToLeaveOrExtend(row, forSeat)
    if row then admit(row) end
  elseif row and IS_SEAT[row.state] then
    admit(row)
  elseif forSeat then
    admit(restoredSeat(row))
  elseif row then
    checkIn(row)
  elseif req.reclaims or (forPlace and req.hadRow and req.seatUntil == 0) then
    -- If the place had moved in lost tables, the note is made again too.
    if req.fromLostTables and req.isRelative then noteHolder(req.id, req.joined, req.id) end
    checkIn(newPlace(req.joined))
  elseif forPlace then
    local isStale = joinsPerIP > 0 and req.issued < now - JOIN_WINDOW
    join(isStale and now - JOIN_WINDOW or req.joined)
  elseif hasSpareSeat() then
    admit(newSeat(req.id, now))
  else
    join(now)
  end
end

local function decideAll(requests)
  local from, verdicts = 1, {}
  while from <= #requests do
    if from > 1 and usesServerClock then now = now + 1 end -- so that they keep their order
    from = readRequest(requests, from)
    clearVerdict()
    verdictOutcome, verdictStanding, verdictHadRow, verdictIssued = OUTCOME_ADMITTED, BY_ARRIVAL, true, now
    verdictPass = req.passExpires > 0 and checkPass() or PASS_NONE
    decide()
    verdicts[#verdicts + 1] = packVerdict()
  end
  return finish() .. table.concat(verdicts)
end

advance(VISIT_BATCH)
return decideAll(ARGV[4])
